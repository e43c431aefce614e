include(app.cmake OPTIONAL)
