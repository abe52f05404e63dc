package address

import "slices"

// LargeProviders are the domains where very many people have a mailbox and
// nobody can make up new ones at will, the commonest first.
var LargeProviders = []string{
	"gmail.com", "yahoo.com", "hotmail.com", "outlook.com", "icloud.com", "aol.com", "live.com", "msn.com", "me.com", "mac.com",
	"googlemail.com", "ymail.com", "proton.me", "protonmail.com", "mail.com", "gmx.com", "zoho.com",
	"comcast.net", "att.net", "verizon.net", "sbcglobal.net", "cox.net", "btinternet.com", "sky.com",
	"yahoo.co.uk", "hotmail.co.uk", "live.co.uk", "yahoo.ca", "hotmail.ca", "live.ca", "bigpond.com", "yahoo.com.au",
	"gmx.de", "gmx.net", "gmx.at", "gmx.ch", "web.de", "t-online.de", "freenet.de", "posteo.de", "bluewin.ch",
	"yahoo.de", "hotmail.de", "outlook.de", "live.de",
	"orange.fr", "wanadoo.fr", "free.fr", "sfr.fr", "laposte.net", "yahoo.fr", "hotmail.fr", "outlook.fr", "live.fr",
	"yahoo.es", "hotmail.es", "outlook.es", "libero.it", "virgilio.it", "yahoo.it", "hotmail.it",
	"live.it", "live.nl", "ziggo.nl",
	"wp.pl", "onet.pl", "o2.pl", "interia.pl", "seznam.cz", "mail.ru", "yandex.ru", "yandex.com", "ukr.net",
	"uol.com.br", "bol.com.br", "yahoo.com.br", "yahoo.co.in", "rediffmail.com",
	"qq.com", "163.com", "126.com", "naver.com", "daum.net", "yahoo.co.jp", "docomo.ne.jp",
}

// IsAtLargeProvider reports whether the domain is one of LargeProviders.
func (a Address) IsAtLargeProvider() bool { return slices.Contains(LargeProviders, a.Domain()) }
