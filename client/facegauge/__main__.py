from facegauge.cli.main import main

main()
