// The first branch of ratios.c, in Rust.
macro_rules! twice {
    ($step:expr) => {{
        $step;
        $step
    }};
}
macro_rules! stir {
    ($x:ident, $mix:tt, $mark:expr) => {
        twice!(twice!(twice!(twice!($x = ($x $mix ($x >> 7)).wrapping_mul($mark)))))
    };
}

#[inline(never)]
fn choose_arms(mut x: u64, rounds: usize) -> u64 {
    for _ in 0..rounds {
        // Arms of the same shape would be merged.
        if (x >> 20) % 100 < 20 {
            stir!(x, -, 0x1a2b3c11)
        } else {
            stir!(x, ^, 0x1a2b3c23)
        }
    }
    x
}

fn main() {
    println!("{}", choose_arms(1, 50_000_000 * std::env::args().count()));
}
