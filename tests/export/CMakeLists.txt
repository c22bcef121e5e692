find_package(nlohmann_json REQUIRED)
cfgprof_test(export USES export LIBRARIES nlohmann_json::nlohmann_json)
