//! Signs of life during a long step.

use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

const ON_TERMINAL: Duration = Duration::from_secs(1);
const IN_LOG: Duration = Duration::from_secs(60);

/// Runs `work`, which should print nothing. A terminal gets one line that is rewritten and then erased.
pub fn during<T>(label: &str, work: impl FnOnce() -> T) -> T {
    let (start, is_terminal, (running, ended)) = (Instant::now(), std::io::stderr().is_terminal(), channel::<()>());
    let (period, erase, end) = if is_terminal { (ON_TERMINAL, "\r\x1b[K", "") } else { (IN_LOG, "", "\n") };
    std::thread::scope(|scope| {
        let _running = running;
        scope.spawn(move || {
            let mut has_printed = false;
            while ended.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                eprint!("{erase}{label}: {} s{end}", start.elapsed().as_secs());
                has_printed = true;
            }
            eprint!("{}", if has_printed { erase } else { "" });
        });
        work()
    })
}
