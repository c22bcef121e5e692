#pragma once

#include "support/catch.h"
// Only after Catch2 itself, or it would ask for version 2.
#include <rapidcheck/catch.h>  // IWYU pragma: export
