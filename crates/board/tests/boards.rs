use sluice_board::{Board, Budget};

#[test]
fn each_built_in_board_is_found_by_its_name() {
    for board in Board::built_in() {
        let found = Board::find(&board.name).unwrap();
        assert_eq!((found.text, found.alias), (board.text, None));
    }
}

#[test]
fn vendor_names_select_a_board_and_stay_as_typed() {
    for (typed, board, alias) in [
        ("de5net_a7", "de5net", "de5net_a7"),
        ("Agilex7", "agilex7", "Agilex7"),
        ("a10_ref:a10gx", "a10gx", "a10gx"),
        ("10AS066N3F40E2SG", "a10soc", "10AS066N3F40E2SG"),
        ("Cyclone V", "de10nano", "Cyclone V"),
        ("intel_s10sx_pac:pac_s10_usm", "s10gx", "pac_s10_usm"),
    ] {
        let found = Board::find(typed).unwrap();
        assert_eq!(found.names().collect::<Vec<_>>(), [board, alias]);
        assert!(found.note().unwrap().contains(board));
    }
}

#[test]
fn an_unknown_board_names_the_nearest() {
    assert!(Board::find("a10soq").unwrap_err().contains("did you mean `a10soc`"));
    assert!(Board::find("a10gx_missing.toml").unwrap_err().contains("cannot read"));
}

#[test]
fn a_budget_survives_in_the_text() {
    let (board, budget) = (Board::find("de5net").unwrap(), Budget { ram_blocks: Some(12), allow_oversize: false });
    let reread = Board::parse(&board.clone().with_budget(budget).unwrap().text).unwrap();
    assert_eq!(reread.budget, budget);
    assert!(reread.is_same_hardware(&board) && !reread.is_same_hardware(&Board::find("a10gx").unwrap()));
}
