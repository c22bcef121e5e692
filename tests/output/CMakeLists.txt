find_package(nlohmann_json REQUIRED)
cfgprof_test(output USES output LIBRARIES nlohmann_json::nlohmann_json)
