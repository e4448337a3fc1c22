# The libFuzzer targets. run.py configures this with Clang.
cmake_minimum_required(VERSION 3.20)
project(rankfold_fuzzers LANGUAGES C CXX)

# Adding 0 to a null pointer, as a loop over an empty list does, is not a finding. Clang does not
# define the macro that makes every allocation one that ASan watches.
add_compile_options(-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
                    -fno-sanitize=pointer-overflow -D__SANITIZE_ADDRESS__)
add_link_options(-fsanitize=fuzzer,address,undefined)
add_subdirectory(../.. rankfold EXCLUDE_FROM_ALL)

add_executable(fuzz_csv csv.c ../unit/scan/reference.c)
target_link_libraries(fuzz_csv PRIVATE partition)

foreach(name json parquet)
  add_executable(fuzz_${name} ${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE partition)
endforeach()

foreach(name descriptor sql)
  add_executable(fuzz_${name} ${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE jobs)
endforeach()
