// Prints its pid, and spends most of its time in one method.
public class Primes {
  static int countPrimes(int limit) {
    int count = 0;
    for (int number = 2; number < limit; number++) {
      int divisor = 2;
      while (divisor * divisor <= number && number % divisor != 0) divisor++;
      if (divisor * divisor > number) count++;
    }
    return count;
  }

  public static void main(String[] arguments) {
    System.out.println(ProcessHandle.current().pid());
    long primes = 0;
    for (int round = Integer.parseInt(arguments[0]); round > 0; round--) primes += countPrimes(50000);
    System.exit(primes > 0 ? 0 : 1);
  }
}
