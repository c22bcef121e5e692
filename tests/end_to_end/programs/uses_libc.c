// Linked statically, it has about a thousand functions of every shape.
#include <stdio.h>

int main(int count, char** arguments) { return printf("%s %d", arguments[0], count); }
