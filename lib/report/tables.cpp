#include "report/tables.h"
