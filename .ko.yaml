builds:
  - id: controller
    main: ./cmd/cyclekit-controller
    flags: [-trimpath, -modfile=internal/release/newest.mod]
    ldflags:
      - -s -X github.com/cyclekit/kit/internal/cli/version.stamped={{.Env.VERSION}}
