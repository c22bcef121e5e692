// Methods whose symbols differ most from how the source calls them.
mod vm {
    pub struct Vm<T>(pub T);

    pub trait Step {
        fn step(&self) -> u64;
    }

    impl<T: Copy + Into<u64>> Vm<T> {
        #[inline(never)]
        pub fn run(&self) -> u64 {
            self.0.into() * 1234567
        }
    }

    impl Step for Vm<u32> {
        #[inline(never)]
        fn step(&self) -> u64 {
            self.0 as u64 * 2345678
        }
    }
}

mod elsewhere {
    impl crate::vm::Vm<u32> {
        #[inline(never)]
        pub fn reset(&self) -> u64 {
            self.0 as u64 * 3456789
        }
    }
}

fn main() {
    use vm::Step;
    let count = std::env::args().count();
    let (wide, narrow) = (vm::Vm(count as u32), vm::Vm(count as u8));
    println!("{}", wide.run() + narrow.run() + wide.step() + wide.reset());
}
