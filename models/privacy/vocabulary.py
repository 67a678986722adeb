"""Words that tell nothing about whose log they stand in. Each is listed in its base form, in lower case.

A word that is better known as a surname, a given name, a place or a company is missing on purpose: a longer
list lets more categories through as written, and each such word would let a name through.
"""

COMMON = """
a abbuchung abnormal abort about above absent academic accept access accommodation accompany account accrual
accuse ach achat acknowledge acquaintance acquire acquisition across act action active activity actual acute
adapt add address adjust admin administration administrative admission admit adolescent adopt adult advance
adventure advertise advice advise advisor affection affiliation affiliative after afternoon against agency
agenda agent aggression aggressive agonistic agree agriculture aid air aircraft airline airport alarm album
alcohol alert alias align alive all allergy allocate allow allowance ally alpha also alter alumni always
ambulance amend aml amount an analyse analysis analyst analytics analyze and anesthesia anger angry animal
animation announce annual annuity anomalous anomaly anonymous another answer any apartment api app apparel
appeal appear appease appel append appliance applicable application apply appoint approach approval approve
apr archive are area argument arrange arrears arrest arrival arrive art article as ask assault assemble assess
asset assign assist assistant associate assurance at atm attach attack attempt attend attorney attribute aud
audio audit auftrag auszahlung authenticate authentication author authorise authority authorization authorize
auto automatic automotive autre autumn available average avoid await baby back backdoor backend backlog backup
bad badge bag bakery balance ban band bandwidth bank bankruptcy banner bar bargeld base baseball basic
basketball batch bathroom be beach beauty bed bedroom beer before begin behavior behaviour behind below
benefit benign best beta better between beverage beyond bicycle bid big bike billion binary bind biography
biology bipartite birth bit bitcoin biweekly blank block blog blood blue board boat body bonifico bonus book
bookmark boost boot border borrow boss bot both botnet bottom bought bounce box boy branch bread break
breakfast bridge bring brl broadcast broken broker brokerage bronze brother browse browser brute btc buchung
bucket budget buffer bug build built bulk bundle burn bus business busy but button buy buyer by byte cab cable
cache cad cafe cafeteria calculate calendar call callback callee caller camera campaign campus can cancel
cancellation cancer cannot canteen capacity capital capture car card cardholder cardiology care cargo carrier
carry cart carte cartão case cash cashback cashier casual cat catalog catalogue catch category cause cell
cellular center central centre certificate certify chain chair challenge change channel chapter character
charge chargeback charity chart chat check checkout chemical chemistry cheque chf chief child childcare
children chip choice choose chore chosen chronic chèque cinema circuit cite citizen city claim class classic
classical classify classroom clean clear clerk click client clinic clinical clone close clothes clothing cloud
cloudy club cluster cny coach coast code coffee coin cold collaborator collateral colleague collect collection
collective college column combine come comedy command comment commerce commercial commission commit committee
commodity common communicate community company compare compensation compile complain complaint complete
complex compliance comply component compose compra compute computer concert condemn condition conference
config configure confirm conflict connect connection console construction consult consultant consume consumer
contact contactless contain container content context continue contract contractor contribute contributor
control convenience conversation convert cookie cool cooperate coordinate copy core corporate corporation
correct corridor cosmetic cost could council count country county couple coupon courier course court cousin
cover craft crash create credential credit creditor crew crime critical criticize cross crypto csv culture
currency current cursor custom customer customs cut cycle dairy damage dance dark dashboard data database date
dauerauftrag daughter day daytime dead deadline deal dealer death debit debt debtor debug dec december decide
decision declare decline decrease decrypt deduct deep default defect defence defense defer define degree delay
delegate delete deliver delivery deluxe demand demo denial dental dentist deny depart department departure
dependency deploy deposit depot deputy depósito dermatology describe description design desk desktop dessert
destination destroy detach detail detect develop developer device dhcp diagnosis diagnostic dial did diesel
different difficult digital dinar dine dinner diplomatic direct director directory disable disagree disburse
discard discharge disconnect discount discuss disease disk dislike dismiss dispatch display dispute distribute
district divide dividend division divorce dkk do dock doctor document documentary documentation does dog
dollar domain domestic donate donation done door dose double down downgrade download downstream downvote draft
drama draw drawn drink drive driver drop dropoff drug dry due duplicate duration during duty dynamic dépôt
each earlier early earn east eastern easy eat ecommerce economic economy edge edit editor education efectivo
effect egress eight einzahlung either elderly elect elective electric electrical electricity electronic
element elementary eleven eligible elite else email embed embrace emergency emoji employ employee employer
empty enable encrypt end endorse endpoint enemy energy engage engine engineer enquiry enrol enroll enter
enterprise entertainment entgelt entity entry environment episode equal equipment equity error escalate escrow
espèces establish estate estimate eth ether eur euro evaluate evening event every evidence exam example exceed
excellent exception exchange exclude execute executive exempt exercise exfiltration exist exit expand expect
expense experience experiment expert expire explain exploit explore export expose express extend extension
external extra extract eye facility factor factory factura facture faculty fail failure fair fall false family
fan fantasy faq fare farm fashion fast fatal father fault favorite favourite fax fear feature feb february fee
feed feedback female ferry festival fetch fi fiber fibre fiction field fifth fight file fill film filter final
finance financial find fine finish fire firewall firm firmware first fiscal fish fitness five fix fixed flag
fleet flight flood floor flow flower fly fog folder folk follow follower food football footwear for forage
forbid forbidden force foreign forgot fork form formal format fortnight forum forward found founder four
fourth frais frame franc fraud fraudulent free freelance freeze freight freshman fri friday friend friendship
from front frontend frozen fruit fuel fulfil fulfill full function fund furniture future gain gambling game
garage garden gas gate gateway gather gbp gebucht gebühr gehalt gender general generate geography geriatric
get gift girl give given global go goal golf good got governance government grade graduate graph great greet
grocery groom ground group grow grunt guest guide gutschrift gym had hair half handle handshake hang happy
harbor harbour hard hardware has hash have head header headquarters health healthcare healthy hear heart
heartbeat heat heavy held hello help hi hidden hide high highway hip hire history hit hkd hobby hold holiday
home homepage hook hop horror hospital hospitality host hostile hot hotel hotfix hour house household how html
http https hub huge human humanities hundred husband i iban icmp icon id idea identify identity idle if ignore
ill illegal illicit image imap immune impact implement import important impression improve in inactive inbound
inbox incident include income incoming incomplete incorrect increase index indirect individual indoor
industrial industry infant infect infectious infiltration info inform information infrastructure ingress
initial initiate injection injury inner inpatient input inquire inquiry inr insert inside inspect install
installment instalment instance instant insufficient insurance insure integration intensive intent interact
interactive interest interface intern internal international internet interrupt interval interview into
introduce intrusion invalid inventory invest investigate investor invitation invite invoice invoke is island
issue it item its ja january jazz jewellery jewelry job join joint journey joy jpy json jul july jump junior
junk juvenile karte kartenzahlung kauf keep kept kerberos kernel key keyboard keyword kid kill kin kind
kitchen known krona krw kyc lab label laboratory land landline landlord language laptop large last lastschrift
late latency later lateral laugh launch launder laundry law layer ldap lead leader leadership learn lease
least leave lecturer ledger left legal legitimate leisure lend lent less lesson letter level levy liability
library licence license licit lifestyle lift light like limit line link lipsmack liquidity list listen lite
literal literature live llamada load loan lobby local locate location lock log login logistics logoff logon
logout lohn look loop lose loss lost lounge love low lower loyalty lunch luxury machine macro made magazine
mail mailbox main maintain maintainer maintenance major make male malicious mall malware man manage manager
mandatory manual manufacture many map margin market marketplace married marry match mate material maternity
math mathematics matter maximum me meal measure meat media medical medication medicine medium meet member
membership memo memory men mensaje mental mention menu merchant merge message met metadata metal method metric
metro micro mid middle midnight midwife miete migrate mild milestone military milk million mine mini minimum
minor mint minute misc miscellaneous miss mix mixed mms mobile mode model moderate moderator modify module mon
monday money monitor month more morning mortgage most mother motor motorcycle mount mountain mouse move
movement movie much mule multi multicast multiple museum music musical must mute mutual mxn my mystery na name
nan narrow national nature navigate near need negative negotiate neighbor neighbour nein neither net network
neurology neutral never new news newsletter next night nil nine no node noir noise nok non nonbinary none
nonprofit noon nor normal northeast northern northwest not note notice notification notify nov november now
ntlm null number nurse nursery nutrition nzd oauth object observe observer oct october of off offer office
officer official offline offset often oil ok okay old omit on once oncology one ongoing online only onto open
operate operational operator option optional or order organic organisation organise organization organize
origin original orthopedic other otro oui our out outage outbound outcome outdoor outer outgoing outlet
outpatient output outside over overdraft overdue overflow overnight own owner pack package packet paediatric
pagamento pago paid paiement pain panel paper paramedical parcel parent parking part partial participant
partner party pass passenger passive password past patch path pathology patient pattern pause pay payable
payee payer payload payout payroll pdf peace peak pediatric peer penalty pend pension people per perform
performance period permanent permission permit person personal personnel peso pet petrol pharmacist pharmacy
phase philosophy phish phone photo physical physician physics pick pickup picture pin ping pink pipeline pizza
place plain plan plane plant plastic platform platinum play player please pln plugin plus podcast point police
policy political politics poll pool poor pop port portal portfolio pos position positive post postal
postgraduate postpaid postpone pound power praise prefer preference prelievo premium prepaid prepare
prescription present president press prevent preview previous primary principal print prior priority privacy
private privilege pro probe problem procedure process procurement produce product production professional
professor profile profit program programme progress project promo promote promotion prompt proof property
proposal propose protect protest protocol prototype provide provider proxy prélèvement psychiatry psychology
pub public publish publisher pull pupil purchase purge purple purpose push put qualify quality quarantine
quarter query question queue quick quit quota quote radio radiology rail railway rain rainy raise random range
rank ransomware rap rare rate reach react read reader ready real reality reason rebate recall receipt
receivable receive receiver recent rechnung recibo recipient recommend reconcile reconnaissance record recover
recovery recreation recruitment recur recurring red redeem redemption redirect reduce reembolso refer
reference referral refresh refund refuse region regional register registration regression regular
rehabilitation reimburse reject relate relation relative relay release religion remain remboursement remind
reminder remit remittance remote remove renew rent rental repair repay repeat replace replica reply repo
report repository representative request require research reservation reserve reset resident residential
resolution resolve resource respond response rest restaurant restore restrict result resume retail retailer
retain retention retire retiro retrait retrieve retry return revenue reversal reverse revert review reviewer
revise revision revoke reward ride rider right ring rise risk river riyal road roam robot rock role roll
rollback romance romantic room root rotate rouble round route router routine row royalty rub ruble rule run
runtime rupee rural sad safe salary sale same sample sanction sandbox saque sar sat satellite saturday save
scale scam scan scatter schedule scheme school sci science scientist scooter scope score screen script scroll
sea search season second secondary secretary section sector secure security see seen segment sek select self
sell seller send sender senior sensor sent sep sepa separate sept september sequence series serious serve
server service session set settle setup seven severe severity sgd shallow share sheet shekel shelf shift ship
shirt shoe shop short should show shut shutdown shuttle sibling sick side sign signal signature signin signup
similar simple since single sister sit site six size skip sleep slot slow small smile sms smtp snack snapshot
snowy so soccer social society sociology socket soft software sold solution some sometimes sonstige soon
sophomore sorry sort sound source south southeast southern southwest space spam speak special specialist
specific specify speed spend spent split spoof sport spouse spring sql ssh stable stack stadium staff stage
stake stakeholder stand standard standing star start starter startup state statement static station stationery
statistic status stay std steel step sticker stock stolen stop storage store storm storno story stranger
strategy stream street string structure structuring student study style subject submission submit subscribe
subscriber subscription subsidy suburban succeed success successful such sufficient suggest suite summary
sunday sunny supermarket supervise supervisor supplant supplier supply support surcharge surgeon surgery
surgical surprise survey susceptible suspect suspend suspicious swap swim swipe switch symbol symptom sync
system sí table tablet tag take taken talk tap tariff tarjeta task tax taxi tcp tea teach teacher team tech
technical technician technology teen teenager telecom telephone television tell teller template temporary ten
tenant tennis term terminal terminate tertiary test text textile than thank that the theater theatre their
them theme then therapist therapy there these they thing third this those thousand thread threat threaten
three threshold thriller through throw thu thumb thur thurs thursday ticket tier time timeout timer tiny tip
title to tobacco today toddler token toll tomorrow too tool top topic topup total touch tour tourism town toy
trace track trade trader traffic train trainee tram transact transaction transfer transferencia transit
transition translate transmit transport travel treasury treat triage trial trigger trip triple trivial truck
true trust try tue tues tuesday tuition tunnel turn tutorial tweet twelve twenty twice two type typical udp
umbuchung umsatz under undergraduate undo unicast unique unit university until up update upgrade upload upon
upper upstream upvote urban urgent url us usage usd usdc usdt use user usual utility vacation vaccinate
vaccine valid validate value variable various vector vegetable vehicle vendor venta vente verbal verify
verkauf version very via video view viewer village violation violence vip virement virtual virus visit visitor
voice voicemail void voip volume volunteer vorgemerkt vote voucher vulnerability wage wait wake walk wallet
want war warehouse warm warn warranty was wash waste watch water we weak wealth weather web webhook webinar
website wed wednesday week weekday weekend welcome wellness were western wet what when where whether which
while who whole wholesale why wide widow wife wifi wiki win window windy wine wire wireless wishlist with
withdraw withdrawal withdrawn withheld within without woman women won word work worker workflow workforce
workplace workshop workspace workstation world worm worse worst would wow wrap write writer written wrong xml
year yellow yen yes yesterday yet yield you your youth yuan zahlung zar zero zinsen zone überweisung
"""

ALSO_NAMES = {
    "black white brown green gray grey orange violet amber": "red blue yellow purple pink color colour",
    "march april may june august jan mar jun aug": (
        "january february july september october november december feb apr jul sep sept oct nov dec month"
    ),
    "sun": "mon tue wed thu fri sat day weekday",
    "summer winter": "spring autumn fall season",
    "bill price": "pay payment invoice fee transfer change drop",
    "mark": "read unread spam",
    "page target": "view load click visit home source",
    "young": "old adult",
    "north west": "east south direction region",
    "long little strong": "short big weak medium side position",
    "gold silver": "bronze platinum basic tier plan level",
    "bond grant": "stock equity loan fund revoke access",
    "subway church": "bus train tram school",
}
"""Words that are names too, and the words that show their common sense when a column has one as well."""

INFLECTED_NAMES = """
andes banks banning boots burns carly downing downs fielding fields gates golding harding manning parks
peoples powers rivers tours united waters
"""
"""They look like a common word with an ending."""

SHORT_NAMES = """
abe ada al ali amy ana ann ben bo bob cao cho chu dan das doe ed eli eva fox gao guo gus han ho hu ian ida
jay jim jin jo joe jon kay ken kim koh lam lau lee leo li lim lin liu lou lu luo max mei mia ng ned pam pat
raj rao ray rob ron roy sam sue tan ted tim tom wei wu xu yu zoe zhu
aig amd att aws axa bbc bmw bnp bp cnn cvs dhl fbi gm hp htc ibm ing jpm kfc kia lg nec pwc rbc rbs sap ubs
ups vw basf hsbc kpmg tsmc usps nyc rio ufa ulm
"""
"""Names that are as brief as an abbreviation."""
