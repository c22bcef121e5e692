cfgprof_layer(report USES model)
cfgprof_embed(cfgprof_report page_html page/page.html)
cfgprof_embed(cfgprof_report page_css page/page.css)
cfgprof_embed(cfgprof_report page_js page/page.js)
