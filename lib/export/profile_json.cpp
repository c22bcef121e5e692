#include "export/profile_json.h"
