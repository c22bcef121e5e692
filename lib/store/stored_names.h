#pragma once

#include "model/stored_names.h"
