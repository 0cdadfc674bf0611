"""WeFEND (Wang et al., AAAI 2020): readers' reports label new articles, and a content detector learns from them."""
