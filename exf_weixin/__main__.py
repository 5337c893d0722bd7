from exf_weixin.cli import main

main()
