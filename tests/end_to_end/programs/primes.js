// Prints its pid, and spends the given seconds of CPU time in one function.
function countPrimes(limit) {
  let count = 0;
  for (let number = 2; number < limit; number++) {
    let divisor = 2;
    while (divisor * divisor <= number && number % divisor) divisor++;
    if (divisor * divisor > number) count++;
  }
  return count;
}

console.log(process.pid);
const start = process.cpuUsage();
while (process.cpuUsage(start).user < process.argv[2] * 1e6) countPrimes(50000);
