# rig.sh is not part of the firmware's history, so steps reach it in the original directory.
steps:
  - class: build
    cmd: make
    outputs: [firmware.bin]
    once: true

  - class: flash
    cmd: '"${BISECT_ORIGINAL_DIR:-.}/rig.sh" flash firmware.bin'
    once: true

  - class: reboot
    cmd: '"${BISECT_ORIGINAL_DIR:-.}/rig.sh" on'
    timeout: 20s
    trials: 2

  - class: test
    name: self-test
    cmd: '"${BISECT_ORIGINAL_DIR:-.}/rig.sh" send t'
    timeout: 20s
    pass-on: 'self-test: PASS'
    fail-on: 'self-test: FAIL'

  - class: shell
    name: power-off
    cmd: '"${BISECT_ORIGINAL_DIR:-.}/rig.sh" off'
    always: true
