#include "spin.h"

void plugin_spin(long microseconds) { spin(microseconds); }
