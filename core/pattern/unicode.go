package pattern

import "unicode"

// unicodeTables holds what unicode.Categories and unicode.Scripts do. The code that fills those maps is a larger download than the tables.
var unicodeTables = [...]struct {
	name  string
	table **unicode.RangeTable
}{
	{"C", &unicode.C}, {"Cc", &unicode.Cc}, {"Cf", &unicode.Cf}, {"Cn", &unicode.Cn}, {"Co", &unicode.Co}, {"Cs", &unicode.Cs},
	{"L", &unicode.L}, {"LC", &unicode.LC}, {"Ll", &unicode.Ll}, {"Lm", &unicode.Lm}, {"Lo", &unicode.Lo}, {"Lt", &unicode.Lt},
	{"Lu", &unicode.Lu}, {"M", &unicode.M}, {"Mc", &unicode.Mc}, {"Me", &unicode.Me}, {"Mn", &unicode.Mn}, {"N", &unicode.N},
	{"Nd", &unicode.Nd}, {"Nl", &unicode.Nl}, {"No", &unicode.No}, {"P", &unicode.P}, {"Pc", &unicode.Pc}, {"Pd", &unicode.Pd},
	{"Pe", &unicode.Pe}, {"Pf", &unicode.Pf}, {"Pi", &unicode.Pi}, {"Po", &unicode.Po}, {"Ps", &unicode.Ps}, {"S", &unicode.S},
	{"Sc", &unicode.Sc}, {"Sk", &unicode.Sk}, {"Sm", &unicode.Sm}, {"So", &unicode.So}, {"Z", &unicode.Z}, {"Zl", &unicode.Zl},
	{"Zp", &unicode.Zp}, {"Zs", &unicode.Zs}, {"Adlam", &unicode.Adlam}, {"Ahom", &unicode.Ahom},
	{"Anatolian_Hieroglyphs", &unicode.Anatolian_Hieroglyphs}, {"Arabic", &unicode.Arabic}, {"Armenian", &unicode.Armenian},
	{"Avestan", &unicode.Avestan}, {"Balinese", &unicode.Balinese}, {"Bamum", &unicode.Bamum}, {"Bassa_Vah", &unicode.Bassa_Vah},
	{"Batak", &unicode.Batak}, {"Bengali", &unicode.Bengali}, {"Bhaiksuki", &unicode.Bhaiksuki}, {"Bopomofo", &unicode.Bopomofo},
	{"Brahmi", &unicode.Brahmi}, {"Braille", &unicode.Braille}, {"Buginese", &unicode.Buginese}, {"Buhid", &unicode.Buhid},
	{"Canadian_Aboriginal", &unicode.Canadian_Aboriginal}, {"Carian", &unicode.Carian},
	{"Caucasian_Albanian", &unicode.Caucasian_Albanian}, {"Chakma", &unicode.Chakma}, {"Cham", &unicode.Cham},
	{"Cherokee", &unicode.Cherokee}, {"Chorasmian", &unicode.Chorasmian}, {"Common", &unicode.Common}, {"Coptic", &unicode.Coptic},
	{"Cuneiform", &unicode.Cuneiform}, {"Cypriot", &unicode.Cypriot}, {"Cypro_Minoan", &unicode.Cypro_Minoan},
	{"Cyrillic", &unicode.Cyrillic}, {"Deseret", &unicode.Deseret}, {"Devanagari", &unicode.Devanagari},
	{"Dives_Akuru", &unicode.Dives_Akuru}, {"Dogra", &unicode.Dogra}, {"Duployan", &unicode.Duployan},
	{"Egyptian_Hieroglyphs", &unicode.Egyptian_Hieroglyphs}, {"Elbasan", &unicode.Elbasan}, {"Elymaic", &unicode.Elymaic},
	{"Ethiopic", &unicode.Ethiopic}, {"Georgian", &unicode.Georgian}, {"Glagolitic", &unicode.Glagolitic}, {"Gothic", &unicode.Gothic},
	{"Grantha", &unicode.Grantha}, {"Greek", &unicode.Greek}, {"Gujarati", &unicode.Gujarati}, {"Gunjala_Gondi", &unicode.Gunjala_Gondi},
	{"Gurmukhi", &unicode.Gurmukhi}, {"Han", &unicode.Han}, {"Hangul", &unicode.Hangul}, {"Hanifi_Rohingya", &unicode.Hanifi_Rohingya},
	{"Hanunoo", &unicode.Hanunoo}, {"Hatran", &unicode.Hatran}, {"Hebrew", &unicode.Hebrew}, {"Hiragana", &unicode.Hiragana},
	{"Imperial_Aramaic", &unicode.Imperial_Aramaic}, {"Inherited", &unicode.Inherited},
	{"Inscriptional_Pahlavi", &unicode.Inscriptional_Pahlavi}, {"Inscriptional_Parthian", &unicode.Inscriptional_Parthian},
	{"Javanese", &unicode.Javanese}, {"Kaithi", &unicode.Kaithi}, {"Kannada", &unicode.Kannada}, {"Katakana", &unicode.Katakana},
	{"Kawi", &unicode.Kawi}, {"Kayah_Li", &unicode.Kayah_Li}, {"Kharoshthi", &unicode.Kharoshthi},
	{"Khitan_Small_Script", &unicode.Khitan_Small_Script}, {"Khmer", &unicode.Khmer}, {"Khojki", &unicode.Khojki},
	{"Khudawadi", &unicode.Khudawadi}, {"Lao", &unicode.Lao}, {"Latin", &unicode.Latin}, {"Lepcha", &unicode.Lepcha},
	{"Limbu", &unicode.Limbu}, {"Linear_A", &unicode.Linear_A}, {"Linear_B", &unicode.Linear_B}, {"Lisu", &unicode.Lisu},
	{"Lycian", &unicode.Lycian}, {"Lydian", &unicode.Lydian}, {"Mahajani", &unicode.Mahajani}, {"Makasar", &unicode.Makasar},
	{"Malayalam", &unicode.Malayalam}, {"Mandaic", &unicode.Mandaic}, {"Manichaean", &unicode.Manichaean}, {"Marchen", &unicode.Marchen},
	{"Masaram_Gondi", &unicode.Masaram_Gondi}, {"Medefaidrin", &unicode.Medefaidrin}, {"Meetei_Mayek", &unicode.Meetei_Mayek},
	{"Mende_Kikakui", &unicode.Mende_Kikakui}, {"Meroitic_Cursive", &unicode.Meroitic_Cursive},
	{"Meroitic_Hieroglyphs", &unicode.Meroitic_Hieroglyphs}, {"Miao", &unicode.Miao}, {"Modi", &unicode.Modi},
	{"Mongolian", &unicode.Mongolian}, {"Mro", &unicode.Mro}, {"Multani", &unicode.Multani}, {"Myanmar", &unicode.Myanmar},
	{"Nabataean", &unicode.Nabataean}, {"Nag_Mundari", &unicode.Nag_Mundari}, {"Nandinagari", &unicode.Nandinagari},
	{"New_Tai_Lue", &unicode.New_Tai_Lue}, {"Newa", &unicode.Newa}, {"Nko", &unicode.Nko}, {"Nushu", &unicode.Nushu},
	{"Nyiakeng_Puachue_Hmong", &unicode.Nyiakeng_Puachue_Hmong}, {"Ogham", &unicode.Ogham}, {"Ol_Chiki", &unicode.Ol_Chiki},
	{"Old_Hungarian", &unicode.Old_Hungarian}, {"Old_Italic", &unicode.Old_Italic}, {"Old_North_Arabian", &unicode.Old_North_Arabian},
	{"Old_Permic", &unicode.Old_Permic}, {"Old_Persian", &unicode.Old_Persian}, {"Old_Sogdian", &unicode.Old_Sogdian},
	{"Old_South_Arabian", &unicode.Old_South_Arabian}, {"Old_Turkic", &unicode.Old_Turkic}, {"Old_Uyghur", &unicode.Old_Uyghur},
	{"Oriya", &unicode.Oriya}, {"Osage", &unicode.Osage}, {"Osmanya", &unicode.Osmanya}, {"Pahawh_Hmong", &unicode.Pahawh_Hmong},
	{"Palmyrene", &unicode.Palmyrene}, {"Pau_Cin_Hau", &unicode.Pau_Cin_Hau}, {"Phags_Pa", &unicode.Phags_Pa},
	{"Phoenician", &unicode.Phoenician}, {"Psalter_Pahlavi", &unicode.Psalter_Pahlavi}, {"Rejang", &unicode.Rejang},
	{"Runic", &unicode.Runic}, {"Samaritan", &unicode.Samaritan}, {"Saurashtra", &unicode.Saurashtra}, {"Sharada", &unicode.Sharada},
	{"Shavian", &unicode.Shavian}, {"Siddham", &unicode.Siddham}, {"SignWriting", &unicode.SignWriting}, {"Sinhala", &unicode.Sinhala},
	{"Sogdian", &unicode.Sogdian}, {"Sora_Sompeng", &unicode.Sora_Sompeng}, {"Soyombo", &unicode.Soyombo},
	{"Sundanese", &unicode.Sundanese}, {"Syloti_Nagri", &unicode.Syloti_Nagri}, {"Syriac", &unicode.Syriac}, {"Tagalog", &unicode.Tagalog},
	{"Tagbanwa", &unicode.Tagbanwa}, {"Tai_Le", &unicode.Tai_Le}, {"Tai_Tham", &unicode.Tai_Tham}, {"Tai_Viet", &unicode.Tai_Viet},
	{"Takri", &unicode.Takri}, {"Tamil", &unicode.Tamil}, {"Tangsa", &unicode.Tangsa}, {"Tangut", &unicode.Tangut},
	{"Telugu", &unicode.Telugu}, {"Thaana", &unicode.Thaana}, {"Thai", &unicode.Thai}, {"Tibetan", &unicode.Tibetan},
	{"Tifinagh", &unicode.Tifinagh}, {"Tirhuta", &unicode.Tirhuta}, {"Toto", &unicode.Toto}, {"Ugaritic", &unicode.Ugaritic},
	{"Vai", &unicode.Vai}, {"Vithkuqi", &unicode.Vithkuqi}, {"Wancho", &unicode.Wancho}, {"Warang_Citi", &unicode.Warang_Citi},
	{"Yezidi", &unicode.Yezidi}, {"Yi", &unicode.Yi}, {"Zanabazar_Square", &unicode.Zanabazar_Square},
}

// unicodeTable returns nil for a name that is no general category and no script.
func unicodeTable(name string) *unicode.RangeTable {
	for i := range unicodeTables {
		if unicodeTables[i].name == name {
			return *unicodeTables[i].table
		}
	}
	return nil
}
