"""MFAN (Zheng et al., IJCAI 2022): rumours from text, picture and social graph together."""
