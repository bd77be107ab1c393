<?xml version="1.0" encoding="utf-8"?>
<test-run id="0" result="Failed" total="4" passed="1" failed="2" skipped="1">
  <test-suite type="Assembly" name="Shop.dll" fullname="/build/Shop.dll" result="Failed" site="Child">
    <failure><message>One or more child tests had errors</message></failure>
    <test-suite type="TestFixture" name="Cart" fullname="Shop.Cart" result="Failed" site="Child">
      <test-case name="Adds" fullname="Shop.Cart.Adds" result="Passed"/>
      <test-case name="Totals(2)" fullname="Shop.Cart.Totals(2)" result="Failed">
        <failure><message><![CDATA[  Expected 2 but was 3]]></message><stack-trace>at Cart</stack-trace></failure>
      </test-case>
      <test-case name="Saves" fullname="Shop.Cart.Saves" result="Failed" label="Error">
        <failure><message>System.IO.IOException : disk full</message></failure>
      </test-case>
      <test-case name="Ships" fullname="Shop.Cart.Ships" result="Skipped" label="Ignored"/>
    </test-suite>
  </test-suite>
</test-run>
