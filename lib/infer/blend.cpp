#include "infer/blend.h"
