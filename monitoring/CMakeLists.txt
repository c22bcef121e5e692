install(FILES prometheus-alerts.yml grafana-dashboard.json DESTINATION ${CMAKE_INSTALL_DATADIR}/cfgprof)
