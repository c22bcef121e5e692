// all_in_main.cpp, in Rust.
mod shop {
    #[inline(always)]
    fn scramble(mut x: u64, rounds: u32) -> u64 {
        for _ in 0..rounds {
            x = (x ^ (x >> 7)).wrapping_mul(0x1a2b3c11);
        }
        x
    }

    #[inline(always)]
    fn stir(mut x: u64, rounds: u32) -> u64 {
        for _ in 0..rounds {
            x = (x ^ (x >> 9)).wrapping_mul(0x1a2b3c23);
        }
        x
    }

    #[inline(always)]
    pub fn checkout(x: u64) -> u64 {
        stir(scramble(x, 30000), 10000)
    }
}

fn main() {
    let mut x = std::env::args().count() as u64;
    for _ in 0..7000 {
        x = shop::checkout(x);
    }
    println!("{x}");
}
