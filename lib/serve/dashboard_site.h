#pragma once

#include "serve/request_query.h"

namespace cfgprof {

/// The dashboard's page, its JSON API and the page of a comparison. Each request reads the store afresh.
Routes dashboard_routes(const RequestQuery& query);

}  // namespace cfgprof
