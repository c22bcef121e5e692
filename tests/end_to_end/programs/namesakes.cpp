// Two functions that share a short name.
namespace lexer {
int parse(int x) { return x + 1; }
}  // namespace lexer

namespace config {
int parse(int x) { return x - 1; }
}  // namespace config

int main(int argc, char** /*argv*/) { return lexer::parse(argc) + config::parse(argc); }
