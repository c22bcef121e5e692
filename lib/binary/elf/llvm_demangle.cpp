#include "binary/elf/llvm_demangle.h"

#include <llvm/Demangle/ItaniumDemangle.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <memory_resource>
#include <type_traits>

#include "base/text_fields.h"

// LLVM's ready-made functions limit neither their recursion nor their output, and a symbol of 300 bytes can ask for
// terabytes. So this file drives the parser itself, and measures the tree before it prints it.

// NOLINTBEGIN(misc-no-recursion, readability-identifier-naming): the depth is limited, and the parser calls these names
namespace cfgprof {
namespace {

namespace itanium = llvm::itanium_demangle;
using itanium::Node;
using itanium::NodeArray;
using itanium::OutputBuffer;

constexpr int kMaxDepth = 512;

/// A symbol gives the first lambda or unnamed type of a scope no number, and the second 0.
void print_ordinal(OutputBuffer& out, std::string_view number) {
  out << "#" << (number.empty() ? 1ULL : parse_number<std::uint32_t>(number).value_or(0) + 2ULL) << "}";
}

/// Prints as `{lambda(int)#1}`.
class Lambda final : public itanium::ClosureTypeName {
 public:
  Lambda(NodeArray template_parameters, const Node* /*constraint*/, NodeArray parameters, const Node* /*constraint*/,
         std::string_view number)
      : ClosureTypeName(template_parameters, nullptr, parameters, nullptr, number), number_(number) {}

  void printLeft(OutputBuffer& out) const override {
    out << "{lambda";
    printDeclarator(out);
    print_ordinal(out, number_);
  }

 private:
  std::string_view number_;
};

/// Prints as `{unnamed type#1}`.
class UnnamedType final : public itanium::UnnamedTypeName {
 public:
  explicit UnnamedType(std::string_view number) : UnnamedTypeName(number), number_(number) {}

  void printLeft(OutputBuffer& out) const override {
    out << "{unnamed type";
    print_ordinal(out, number_);
  }

 private:
  std::string_view number_;
};

/// Makes and owns the parser's nodes.
class NodeFactory {
 public:
  template <typename T, typename... Arguments>
  Node* makeNode(Arguments&&... arguments) {
    if constexpr (std::is_same_v<T, itanium::FunctionEncoding>) {
      return make_function(std::forward<Arguments>(arguments)...);
    } else if constexpr (std::is_same_v<T, itanium::ClosureTypeName>) {
      return make<Lambda>(std::forward<Arguments>(arguments)...);
    } else if constexpr (std::is_same_v<T, itanium::UnnamedTypeName>) {
      return make<UnnamedType>(std::forward<Arguments>(arguments)...);
    } else {
      return make<T>(std::forward<Arguments>(arguments)...);
    }
  }
  void* allocateNodeArray(std::size_t size) { return memory_.allocate((size + 1) * sizeof(void*)); }

 private:
  template <typename T, typename... Arguments>
  Node* make(Arguments&&... arguments) {
    return new (memory_.allocate(sizeof(T))) T(std::forward<Arguments>(arguments)...);
  }

  /// Without its `requires` clause, a name ends in its parameters and qualifiers, as the matching of names expects.
  Node* make_function(const Node* result, const Node* name, NodeArray parameters, const Node* attributes,
                      const Node* /*constraint*/, itanium::Qualifiers qualifiers, itanium::FunctionRefQual reference) {
    return make<itanium::FunctionEncoding>(result, name, parameters, attributes, nullptr, qualifiers, reference);
  }

  std::pmr::monotonic_buffer_resource memory_;
};

/// Refuses a symbol that nests too deeply for the stack.
class Parser : public itanium::AbstractManglingParser<Parser, NodeFactory> {
  using Base = AbstractManglingParser;

  template <typename Rule, typename... Arguments>
  Node* nested(Rule rule, Arguments... arguments) {
    const itanium::ScopedOverride<int> deeper(depth_, depth_ + 1);
    return depth_ > kMaxDepth ? nullptr : (this->*rule)(arguments...);
  }

  int depth_ = 0;

 public:
  explicit Parser(std::string_view symbol) : Base(symbol.begin(), symbol.end()) {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is how the parser is extended
  Node* parseEncoding(bool with_parameters = true) { return nested(&Base::parseEncoding, with_parameters); }
  Node* parseName(NameState* state = nullptr) { return nested(&Base::parseName, state); }
  Node* parseType() { return nested(&Base::parseType); }
  Node* parseQualifiedType() { return nested(&Base::parseQualifiedType); }
  Node* parseExpr() { return nested(&Base::parseExpr); }
  Node* parseBracedExpr() { return nested(&Base::parseBracedExpr); }
  Node* parseTemplateArg() { return nested(&Base::parseTemplateArg); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)
};

/// Bounds the work of printing a tree, in which a node may be shared many times. The unit is a node, or a byte of text.
class PrintingCost {
 public:
  explicit PrintingCost(std::size_t limit) : limit_(limit) {}

  bool is_affordable(const Node* root) {
    Cost cost;
    add(cost, root);
    return !is_over_;
  }

 private:
  /// Expanding a pack prints a pattern once for each element: the pattern's own text repeats, and the elements do not.
  struct Cost {
    std::size_t pattern = 0;
    std::size_t elements = 0;
    std::size_t longest_pack = 1;
  };

  static bool expands_packs(const Node& node) {
    return node.getKind() == Node::KParameterPackExpansion || node.getKind() == Node::KSizeofParamPackExpr ||
           node.getKind() == Node::KFoldExpr;
  }

  void add(Cost& sum, const Node* node) {
    if (node == nullptr || is_over_) return;
    const itanium::ScopedOverride<int> deeper(depth_, depth_ + 1);
    is_over_ = ++visited_ > limit_ || depth_ > kMaxDepth;
    Cost cost{.pattern = 1};
    node->visit([&]<typename T>(const T* typed) {
      if constexpr (std::is_same_v<T, itanium::ForwardTemplateReference>) {
        add(cost, typed->Ref);
      } else if constexpr (std::is_same_v<T, itanium::ParameterPack>) {
        typed->match([&](NodeArray elements) {
          add_field(cost, elements);
          cost = {1, cost.pattern + cost.elements, std::max(cost.longest_pack, elements.size())};
        });
      } else {
        typed->match([&](const auto&... fields) { (add_field(cost, fields), ...); });
      }
    });
    if (expands_packs(*node)) {
      cost.pattern *= cost.longest_pack;
      // A fold also has an operand outside its pack, which an outer expansion may still repeat.
      if (node->getKind() != Node::KFoldExpr) cost = {.pattern = cost.pattern + cost.elements};
    }
    sum = {sum.pattern + cost.pattern, sum.elements + cost.elements, std::max(sum.longest_pack, cost.longest_pack)};
    is_over_ = is_over_ || sum.pattern + sum.elements > limit_;
  }

  template <typename Field>
  void add_field(Cost& sum, const Field& field) {
    if constexpr (std::is_convertible_v<Field, const Node*>) {
      add(sum, field);
    } else if constexpr (std::is_same_v<Field, NodeArray>) {
      for (const Node* element : field) add(sum, element);
    } else if constexpr (std::is_same_v<Field, std::string_view>) {
      sum.pattern += field.size();
    }
  }

  std::size_t limit_;
  std::size_t visited_ = 0;
  int depth_ = 0;
  bool is_over_ = false;
};

/// Writes `A<B<int> >` for `A<B<int>>`, and leaves the shift operator alone.
std::string with_spaced_brackets(std::string_view name) {
  std::string spaced;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const std::string_view before = name.substr(0, i);
    const bool is_shift = before.ends_with("operator>") || before.ends_with(" >");
    if (name[i] == '>' && before.ends_with('>') && !is_shift) spaced += ' ';
    spaced += name[i];
  }
  return spaced;
}

/// Writes ` [clone .isra.0] [clone .cold]` for `.isra.0.cold`.
std::string clones_in(std::string_view suffix) {
  std::string clones;
  for (std::size_t i = 0; i < suffix.size(); ++i) {
    const bool is_number = i + 1 < suffix.size() && std::isdigit(static_cast<unsigned char>(suffix[i + 1])) != 0;
    if (i == 0 || (suffix[i] == '.' && !is_number)) clones += i == 0 ? " [clone " : "] [clone ";
    clones += suffix[i];
  }
  return clones.empty() ? clones : clones + ']';
}

}  // namespace

std::optional<std::string> demangle_with_llvm(std::string_view symbol, std::size_t max_bytes) {
  if (!symbol.starts_with("_Z")) return std::nullopt;
  const std::string_view mangled = symbol.substr(0, symbol.find('.'));
  Parser parser(mangled);
  const Node* root = parser.parse();
  // The cost overstates the length, since some nodes print nothing.
  if (root == nullptr || !PrintingCost(2 * max_bytes).is_affordable(root)) return std::nullopt;
  OutputBuffer out;
  root->print(out);
  const std::unique_ptr<char, decltype(&std::free)> printed(out.getBuffer(), std::free);
  std::string name = with_spaced_brackets({printed.get(), out.getCurrentPosition()});
  name += clones_in(symbol.substr(mangled.size()));
  return name.size() <= max_bytes ? std::optional(std::move(name)) : std::nullopt;
}

}  // namespace cfgprof
// NOLINTEND(misc-no-recursion, readability-identifier-naming)
