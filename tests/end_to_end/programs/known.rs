// known.c, in Rust.
use std::arch::asm;

extern "C" {
    fn rand_r(seed: *mut u32) -> i32;
    fn exit(status: i32);
}

#[inline(never)]
unsafe fn choose(mut x: u64, round: u64, seed: &mut u32) -> u64 {
    if round % 4 == 0 {
        asm!("imul {0}, {0}, 0x1a2b3c11", inout(reg) x);
        x = x.wrapping_add(rand_r(seed) as u64);
    } else {
        asm!("imul {0}, {0}, 0x1a2b3c21", inout(reg) x);
    }
    if round == 0x7fffffff {
        asm!("imul {0}, {0}, 0x1a2b3c31", inout(reg) x);
        exit(x as i32);
    }
    x.wrapping_add(1)
}

#[inline(never)]
unsafe fn dispatch(mut x: u64, choice: u64) -> u64 {
    match choice {
        0 => asm!("imul {0}, {0}, 0x1a2b3c41", inout(reg) x),
        1 => asm!("imul {0}, {0}, 0x1a2b3c43", inout(reg) x),
        2 => asm!("imul {0}, {0}, 0x1a2b3c45", inout(reg) x),
        3 => asm!("imul {0}, {0}, 0x1a2b3c47", inout(reg) x),
        4 => asm!("imul {0}, {0}, 0x1a2b3c49", inout(reg) x),
        5 => asm!("imul {0}, {0}, 0x1a2b3c4b", inout(reg) x),
        6 => asm!("imul {0}, {0}, 0x1a2b3c4d", inout(reg) x),
        7 => asm!("imul {0}, {0}, 0x1a2b3c4f", inout(reg) x),
        _ => {}
    }
    x.wrapping_add(1)
}

fn main() {
    let rounds: u64 = std::env::args().last().unwrap().parse().unwrap();
    let cases = std::env::args().count() as u64 + 5;
    let (mut x, mut seed) = (1, 0);
    for round in 0..rounds {
        x = unsafe { dispatch(choose(x, round, &mut seed), round % cases) };
    }
    std::process::exit((x == 0) as i32);
}
