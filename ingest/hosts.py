"""What `ingest.urls` knows about particular hosts, beyond the public suffix list."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PLATFORMS = _words("""
    twitter.com x.com fxtwitter.com vxtwitter.com facebook.com fb.com fb.watch instagram.com threads.net threads.com
    tiktok.com reddit.com redd.it bsky.app t.me telegram.me weibo.com weibo.cn vk.com truthsocial.com gab.com gettr.com
    whatsapp.com wa.me discord.com discord.gg snapchat.com pinterest.com
""")
_MEDIA_HOSTS = _words("""
    twimg.com twitpic.com imgur.com giphy.com tenor.com gfycat.com redditmedia.com fbcdn.net cdninstagram.com
    ytimg.com sinaimg.cn vine.co
""")
_SHORTENERS = _words("""
    t.co bit.ly bitly.com j.mp tinyurl.com ow.ly buff.ly goo.gl dlvr.it ift.tt is.gd v.gd trib.al lnkd.in fb.me wp.me
    amzn.to cutt.ly rb.gy rebrand.ly shorturl.at tiny.cc t.ly t.cn url.cn shar.es po.st sco.lt flip.it zurl.co hubs.ly
    mol.im nyti.ms wapo.st cnn.it bbc.in reut.rs apne.ws politi.co huff.to fxn.ws abcn.ws nbcnews.to cbsn.ws bloom.bg
    on.wsj.com on.ft.com n.pr ti.me usat.ly lat.ms hill.cm econ.st aje.io gu.com ind.pn dailym.ai yhoo.it share.google
    search.app apple.news
""")
ARCHIVES = _words("web.archive.org archive.today archive.is archive.ph archive.li archive.vn archive.md archive.fo")
NOT_ARTICLES = _PLATFORMS | _MEDIA_HOSTS | _SHORTENERS | ARCHIVES | {"perma.cc"}

YOUTUBE = _words("youtube.com youtu.be youtube-nocookie.com music.youtube.com")

WRAPPERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(ARCHIVES, ()),
    **dict.fromkeys(("l.facebook.com", "lm.facebook.com", "l.instagram.com", "l.threads.net", "go.bsky.app"), ("u",)),
    "google.com": ("url", "q"),
    "youtube.com": ("q",),
    "out.reddit.com": ("url",),
    "vk.com": ("to",),
}
"""Hosts whose links may embed another, with the parameters that hold it under one of `REDIRECT_PATHS`."""
REDIRECT_PATHS = ("", "/l.php", "/url", "/redirect", "/away.php")

SHARED_BY_SUBDOMAIN = _words("""
    substack.com wordpress.com medium.com tumblr.com blogspot.com livejournal.com weebly.com ghost.io beehiiv.com
    typepad.com over-blog.com squarespace.com locals.com
""")
SHARED_BY_PATH = {
    "youtube.com": re.compile(r"/(?:@|(?:c|user|channel)/)[^/]+"),
    "medium.com": re.compile(r"/(?!(?:p|m|tag)/)[^/]+"),
    "substack.com": re.compile(r"/@[^/]+"),
    "open.substack.com": re.compile(r"/pub/([\w-]+)"),
    "rumble.com": re.compile(r"/(?:c|user)/[^/]+"),
    "bitchute.com": re.compile(r"/channel/[^/]+"),
    "odysee.com": re.compile(r"/@[^/]+"),
    "sites.google.com": re.compile(r"/(?:site|view)/[^/]+"),
    "github.com": re.compile(r"/[^/]+"),
    "soundcloud.com": re.compile(r"/[^/]+"),
    "twitch.tv": re.compile(r"/(?!videos/)[^/]+"),
}
"""Hosts on which the start of the path names the publisher."""
SHARED_WITHOUT_OWNER = _words("""
    youtube.com youtu.be vimeo.com dailymotion.com google.com telegra.ph linkedin.com scribd.com dropbox.com archive.org
    pastebin.com spotify.com podcasts.apple.com change.org gofundme.com patreon.com linktr.ee mp.weixin.qq.com doi.org
""")
SUFFIXES_THAT_PUBLISH = _words("gov.uk nhs.uk gov.au gov.br gov.za gov.pl gov.ie gov.cn gov.il gov.scot gov.wales")

TRACKING = _words("""
    fbclid gclid dclid gbraid wbraid msclkid yclid twclid ttclid igshid igsh mibextid mc_cid mc_eid _ga _gl _hsenc _hsmi
    ref_src ref_url cmpid cmp ocid ncid icid ito smid smtyp sr_share mbid xtor wt.mc_id mkt_tok s_cid feedtype feedname
    amp __twitter_impression guccounter guce_referrer guce_referrer_sig triedredirect spm
""")
TRACKING_PREFIXES = ("utm_", "at_", "ns_", "pk_", "mtm_")
TRACKING_ON = {
    *((name, host) for name in ("s", "t") for host in ("twitter.com", "x.com")),
    *((name, host) for name in ("si", "feature") for host in ("youtube.com", "open.spotify.com")),
}
