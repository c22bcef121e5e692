// Runs a script with Lua: run_lua SCRIPT ROUNDS. The script's `round(n)` gives a whole number, and their sum is
// printed.

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  int failed = luaL_dofile(state, argv[1]);
  unsigned long long sum = 0;
  for (long round = strtol(argv[2], NULL, 10); round > 0 && !failed; --round) {
    lua_settop(state, 0);
    lua_getglobal(state, "round");
    lua_pushinteger(state, round);
    failed = lua_pcall(state, 1, 1, 0);
    sum += (unsigned long long)lua_tointeger(state, -1);
  }
  if (failed) {
    (void)fprintf(stderr, "%s\n", lua_tostring(state, -1));
    return 1;
  }
  printf("%llu\n", sum);
  lua_close(state);
  return 0;
}
