//! Arrays of kernels: their Verilog, their regions, and where the router puts them.

use crate::Project;
use sluice_compiler::output::read_report;
use sluice_report::Synthesis;

const MESH: &str = "\"$ROOT/tests/placement/mesh.cl\" --board ecp5-ddr";

#[test]
fn a_mesh_shares_its_modules_and_its_regions_adjoin() {
    let project = Project::with(&[]);
    project.run(&format!("sluice build {MESH} -DSIZE=5")).succeeds();
    // Cells differ only in which of their channels they have.
    assert_eq!(project.run("ls mesh/rtl | grep -c _cell_").succeeds().trim(), "6");
    let top = project.read("mesh/rtl/mesh_top.v");
    assert_eq!(top.matches("mesh_cell_1_0 u_cell_").count(), 12);
    assert_eq!(top.matches(".reset(reset)").count(), 4, "only what the host launches has the port's reset");

    let regions = read_report(&project.path("mesh")).unwrap().regions;
    let (first, rest) = (&regions[0], &regions[25]);
    for region in &regions[..25] {
        let [row, column, _] = region.compute_id;
        assert_eq!([region.x, region.y], [first.x + column * first.width, first.y + row * first.height]);
    }
    assert_eq!((rest.kernel.as_str(), rest.x + rest.width), ("", first.x), "the feeder's side is the west");
}

#[test]
#[ignore = "routes three designs; `make placement` runs it"]
fn routed_neighbours_are_near_and_a_mesh_keeps_its_clock() {
    let project = Project::with(&[]);
    let route = |source: &str| {
        project.run(&format!("sluice build {source} -o out; sluice synth out --route")).succeeds();
        let routed: Synthesis = serde_json::from_str(&project.read("out/reports/synth.json")).unwrap();
        let longest = routed.links.iter().filter(|link| link.is_in_array).map(|link| link.tiles).reduce(f64::max);
        assert!(longest.is_some_and(|tiles| tiles <= 15.0), "{source}: {longest:?} tiles");
        routed.fmax_mhz.unwrap()
    };
    route("\"$ROOT/tests/kernels/channels/chain.cl\" --board ecp5-ddr");
    let [small, large] = [2, 6].map(|size| route(&format!("{MESH} -DSIZE={size}")));
    assert!(large >= 0.9 * small, "{large} MHz against {small}");
}
