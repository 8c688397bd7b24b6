name: fwprof
build:
  cmake: zephyr
  kconfig: zephyr/Kconfig
