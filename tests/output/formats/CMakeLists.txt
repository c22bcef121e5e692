find_package(nlohmann_json REQUIRED)
cfgprof_test(formats USES output LIBRARIES nlohmann_json::nlohmann_json)
