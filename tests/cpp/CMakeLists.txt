find_package(doctest 2.4 CONFIG REQUIRED)

add_executable(fastcensreg_tests main.cpp)
target_link_libraries(fastcensreg_tests PRIVATE core doctest::doctest)
target_include_directories(fastcensreg_tests PRIVATE .)
# The inputs are small, so compile time matters more than run time.
target_compile_options(fastcensreg_tests PRIVATE -O0)

# Each directory here mirrors one in cpp/.
file(GLOB directories LIST_DIRECTORIES true CONFIGURE_DEPENDS *)
add_source_directories(fastcensreg_tests ${directories})
