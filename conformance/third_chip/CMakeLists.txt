lockstep_test(third_chip_test SOURCES third_chip_test.cpp LIBRARIES lockstep::fuzz lockstep::parity)
