from automem_cli.main import main

main()
