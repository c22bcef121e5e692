// Spends the given seconds of CPU time in a function with a switch, and a branch that a quarter of the values take.
const values = new Int32Array(4096).map((_, i) => i);
for (let i = values.length - 1, seed = 1; i > 0; i--) {
  seed = (seed * 48271) % 2147483647;
  const other = seed % (i + 1);
  [values[i], values[other]] = [values[other], values[i]];
}

function classify(numbers) {
  let sum = 0;
  for (let i = 0; i < numbers.length; i++) {
    const value = numbers[i];
    if (value < 1024) sum = Math.imul(sum, 31);
    switch (value & 7) {
      case 0: sum ^= 3; break;
      case 1: sum ^= 5; break;
      case 2: sum ^= 7; break;
      case 3: sum ^= 11; break;
      case 4: sum ^= 13; break;
      case 5: sum ^= 17; break;
      case 6: sum ^= 19; break;
      default: sum ^= 23;
    }
  }
  return sum;
}

const start = process.cpuUsage();
while (process.cpuUsage(start).user < process.argv[2] * 1e6) {
  for (let i = 0; i < 100; i++) classify(values);
}
