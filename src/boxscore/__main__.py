from boxscore.cli import main

main(prog_name="boxscore")
