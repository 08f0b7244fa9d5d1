from glossogen.cli.app import main

main()
