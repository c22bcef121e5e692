// Linked into a program, it makes a binary as large as node's.
const char ballast[96 << 20] = {1};
