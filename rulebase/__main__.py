from rulebase.cli.main import main

main()
