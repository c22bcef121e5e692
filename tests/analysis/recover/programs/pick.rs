mod inner {
    #[inline(never)]
    pub fn pick(values: &[usize], index: usize) -> usize {
        values[index]
    }
}

fn main() {
    let values: Vec<usize> = std::env::args().map(|argument| argument.len()).collect();
    println!("{}", inner::pick(&values, values[0] % 2));
}
