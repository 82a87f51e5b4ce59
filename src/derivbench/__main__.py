from derivbench.cli import main

raise SystemExit(main())
