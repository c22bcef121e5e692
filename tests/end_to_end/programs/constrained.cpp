// Clang 17 and later put these templates' constraints into their symbols.
#include <concepts>
#include <type_traits>

template <typename T>
struct Box {
  T value;
};

template <std::integral T>
T by_concept(T x) {
  return x * 3;
}

template <typename T>
T by_clause(T x)
  requires(sizeof(T) > 2)
{
  return [&] { return x * 5; }();
}

template <typename T, std::enable_if_t<std::is_class_v<T>, int> = 0>
int by_parameter(const T& x) {
  return x.value.value;
}

int main(int count, char**) { return by_concept(count) + by_clause(count) + by_parameter(Box<Box<int>>{{count}}); }
