from zcast.cli import main

main()
