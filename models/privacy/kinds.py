"""Vocabularies of kinds. A column holds kinds if most of its values are from one, as names seldom are.

Each word is listed in its base form, in lower case. A larger vocabulary lets more categories through as
written, and is likelier to hold all the names of a short list.
"""

MEANS = {
    "means of payment": """
        ach amex applepay atm bacs balance bank bankcard bar bargeld bitcoin bonifico card carte cartão cash
        check checking cheque chip chèque contactless coupon credit crypto current dauerauftrag debit direct
        efectivo espèces ewallet gift giro invoice karte kartenzahlung lastschrift loan maestro magstripe
        manual mastercard mobile money mortgage online paypal pin points pos prepaid prélèvement rechnung
        savings sepa standing swift swipe tap tarjeta transfer transferencia virement visa voucher wallet wire
        überweisung
    """,
    "channels": """
        ad affiliate agent api app banner batch branch broker browser call catalog catalogue chat counter data
        direct display ecommerce email fax instore interactive internet kiosk letter mail marketplace message
        mms mobile network newsletter offline online organic paid partner person phone portal post print push
        radio referral retail search shop sms social store telephone television text tv video voice web
        website wholesale
    """,
    "devices": """
        android app bot browser card chrome computer console desktop edge firefox ios ipad iphone laptop linux
        mac macos mobile opera pc phone safari server smartphone tablet terminal tv watch wearable web windows
    """,
    "means of transport": """
        air bicycle bike boat bus cab car coach collection courier delivery dine drive express ferry flight
        foot freight ground mail metro motorcycle overnight parcel pickup plane post rail road scooter sea
        ship subway takeaway taxi train tram truck van walk
    """,
}
"""They say how a thing was done, and so outweigh a heading such as `paid_by` or `client`."""

KINDS = MEANS | {
    "actions and states": """
        abandon abnormal abort absent accept access acknowledge activate active add adjust admit alert alive
        allow amend answer appeal apply approval approve archive arrival arrive assess assign attach attempt
        authenticate authorise authorize available await backlog ban begin block book bought bounce broken
        browse busy buy call cancel cancelado cart change check checkout clear click close comment commit
        complete confirm connect copy correct crash create dead decide decline decrypt delay delete deliver
        deny depart deploy disable discharge dislike dismiss dispatch dispute done download downvote draft
        drop due edit enable encrypt end enter error escalate examine execute exit expire export fail failure
        favorite favourite finish fix follow fork forward found frozen fulfil fulfill gebucht get held hold
        idle ignore import impression inactive incomplete insert inspect install invalid invite invoice join
        launch leave like list load lock log login logoff logon logout lost mark mention merge miss modify
        move mute new notify offen offline ok online open order overdue pack pagado page paid pass patch pause
        pay payment pend pendiente pick play post prepare present print process progress publish pull purchase
        push put query queue read ready receive refund refuse register reject release remove renew reply
        report request reset resolve restart resume retry return retweet review run save schedule scroll
        search see sell send sent settle share ship sign signin signup skip sold solve start stop storniert
        submit subscribe succeed success successful suspend sync test timeout todo triage update upgrade
        upload upvote valid validate verify view visit voicemail void vorgemerkt vote wait wishlist won write
    """,
    "kinds of transaction": """
        abbuchung achat adjustment advance auszahlung bill bonus buy cash cashback charge chargeback
        commission compra credit debit deposit depósito discount dividend donation dépôt einzahlung entgelt
        exchange expense fee frais gebühr gehalt gift gutschrift income interest investment invoice kauf loan
        lohn miete order pago paiement pay payment payout payroll pension purchase rebate reembolso refund
        remboursement rent repayment retiro retrait return reversal salary sale savings sell settlement storno
        subscription swap tax tip topup trade transfer umbuchung umsatz venta vente verkauf wage withdraw
        withdrawal zahlung zinsen
    """,
    "debit and credit": "c cr crdt credit d db dbit debit dr h haben s soll",
    "sides of a trade": "ask b bid buy long s sell short",
    "directions": """
        bcc both cc directed domestic down downstream egress external in inbound incoming ingress internal
        international left local out outbound outgoing remote right undirected up upstream
    """,
    "points of the compass": """
        amer apac central east eastern emea latam midwest north northeast northern northwest south southeast
        southern southwest west western
    """,
    "answers": "agree disagree f false ja maybe n nein no non oui sí t true y yes",
    "sexes": "boy f female girl m male man men nonbinary w woman women",
    "levels": """
        average bad critical debug elective emergency excellent extreme fair fatal good high info low major
        medium mid mild minor moderate negative neutral normal notice poor positive routine severe trace
        trivial urgent warn warning
    """,
    "sizes": "big extra l large m medium regular s small xl xs xxl",
    "tiers": """
        annual basic bronze business casual class classic deluxe diamond economy elite enterprise express
        first free gold guest lite member platinum plus premium priority pro regular second silver standard
        starter subscriber third trial vip
    """,
    "colours": """
        amber beige black blue brown gray green grey orange pink purple red silver violet white yellow
    """,
    "times": """
        afternoon annual autumn biweekly daily day early evening fall h1 h2 holiday hourly late midnight
        monthly morning night noon once overnight peak q1 q2 q3 q4 quarterly same spring summer time weekday
        weekend weekly winter yearly
    """,
    "protocols": """
        dhcp dns ftp http https icmp imap kerberos ldap ntlm ntp oauth password rdp smb smtp ssh ssl tcp tls
        udp
    """,
    "verdicts": """
        anomalous anomaly attack benign bipartite botnet brute clean cycle ddos dos exploit fan fraud
        fraudulent gather genuine ham illicit launder legit legitimate licit malicious malware mule normal
        phish probe random ransomware safe scam scan scatter spam stack structuring suspicious
    """,
    "kinds of work": """
        bug chore complaint defect enhancement enquiry feature improvement incident inquiry issue problem
        question request story task
    """,
    "departments": """
        accounting admin administration billing compliance design development engineering finance hr human it
        legal logistics management marketing operations procurement product production purchasing research
        resource sales security service support
    """,
    "roles": """
        admin administrator agent analyst author buyer colleague contractor customer director doctor editor
        employee engineer family friend guest intern manager member moderator neighbor neighbour nurse
        operator owner parent partner patient seller sibling spouse staff student supervisor teacher user
        viewer visitor
    """,
    "segments": """
        adult b2b b2c business child commercial consumer corporate enterprise government home individual
        office personal private public residential retail rural senior smb suburban teen urban wholesale work
        young youth
    """,
    "ways of life": """
        bachelor college contract divorce employ freelance full graduate marry master part permanent primary
        retire school secondary self separate single student temporary tertiary undergraduate university widow
    """,
    "goods and services": """
        accessory alcohol apparel appliance automotive bakery beauty beverage book clothes clothing cosmetic
        dairy dining drink education electronic entertainment fashion fish fitness food footwear frozen fruit
        fuel furniture game garden grocery hardware health healthcare home hotel household insurance jewellery
        jewelry kitchen leisure meal meat music office pet pharmacy produce rent restaurant shoe shopping
        snack software sport stationery supply technology tobacco toy transport travel utility vegetable
    """,
    "accounts": """
        brokerage business checking cheque credit current customer deposit employer escrow individual
        investment joint landlord loan merchant mortgage payroll pension personal savings supplier vendor
    """,
    "assets": "bond cash commodity crypto equity etf fund future option stock",
    "genres": """
        action adventure animation comedy crime documentary drama fantasy fiction horror mystery romance
        thriller
    """,
    "weather": "clear cloudy cold dry fog hot overcast rain rainy snow snowy sunny warm wet windy",
    "units": """
        cm dozen each g gallon gram kg km l lb liter litre m meter metre ml oz pallet pcs piece ton unit
    """,
    "environments": "dev development prod production qa sandbox staging test uat",
    "fuels": "diesel electric gas gasoline hybrid petrol",
    "time zones": "aedt aest bst cdt cest cet cst edt eest eet est gmt ist jst mdt mst pdt pst utc",
}

FILLERS = "a all and any by for from misc na no none not null of off on or other re the to unknown very with"
"""They go with any vocabulary, and show none."""

ALSO_NAMES = """
amber bill black bond brown diamond gold gray green grey long mark master north opera orange page safari short
silver subway summer violet west white winter young
"""
"""They count only beside other words of their vocabulary: Brown and Green are people, unless Red is there."""
