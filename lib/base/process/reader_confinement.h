#pragma once

#include "base/confinement/confinement.h"  // IWYU pragma: export
