// Threads, a channel, and a panic that unwinds.
use std::{hint::black_box, panic, sync::mpsc, thread};

#[inline(never)]
fn tick(value: u64) -> u64 {
    black_box(value.wrapping_mul(2654435761) % 1000)
}

fn main() {
    let (sender, receiver) = mpsc::channel();
    for worker in 0..4 {
        let sender = sender.clone();
        thread::spawn(move || sender.send((0..250).map(|n| tick(n + worker)).sum::<u64>()));
    }
    drop(sender);
    panic::set_hook(Box::new(|_| ()));
    let caught = panic::catch_unwind(|| black_box(Vec::<u8>::new())[1]).is_err();
    println!("{} {}", receiver.iter().sum::<u64>(), caught);
}
