namespace shop {

volatile int sink;

struct Till {
  int charge(int amount) const;
};

[[gnu::noinline]] int Till::charge(int amount) const {
  if (amount < 0) throw amount;
  return amount + sink;
}

[[gnu::noinline]] int guarded(const Till& till, int amount) {
  try {
    return till.charge(amount);
  } catch (int refused) {
    return sink = refused;
  }
}

}  // namespace shop

int main(int count, char**) { return shop::guarded({}, count); }
